"""Each tenant's ordered log of events, and the lock under which every write commits."""
