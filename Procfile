release: python -m app migrate
web: gunicorn wsgi:app
