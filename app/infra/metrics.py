"""What /metrics reports. Under gunicorn each worker writes files, and a scrape adds them up."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)

OPEN_FEEDS = Gauge("relay_open_feeds", "Streams and waiting polls.", multiprocess_mode="livesum")
SEND_SECONDS = Histogram(
    "relay_send_seconds", "From accepting a send to acknowledging it.", buckets=_SECONDS
)
DELIVERY_SECONDS = Histogram(
    "relay_delivery_seconds",
    "From storing a batch of events to having handed it to this process's feeds.",
    buckets=_SECONDS,
)
BATCH_SIZE = Histogram(
    "relay_batch_size",
    "Sends or read marks in one commit.",
    buckets=(1, 2, 5, 10, 20, 50, 100, 200),
)
GAP_REPAIRS = Counter("relay_gap_repairs", "Times a hub had to get events from Postgres.")
REPLAY_PAGES = Counter("relay_replay_pages", "Pages that feeds had to read from Postgres.")
POOL_WAIT_SECONDS = Histogram(
    "relay_pool_wait_seconds", "Waiting for a Postgres connection.", ["lane"], buckets=_SECONDS
)
