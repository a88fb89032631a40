"""What gunicorn serves. It needs the settings in gunicorn.conf.py, which it finds by itself."""

from app.factory import create_app

app = create_app()
