"""A link to PostgreSQL that a test can cut and watch."""

from tools.servers import relay

BACKEND_KEY = b"K\0\0\0\x0c"
READY = b"Z\0\0\0\x05I"


class Relay(relay.Relay):
    """As a pooler, it announces process ids of its own."""

    def __init__(self, database, *, as_pooler=False):
        self.as_pooler = as_pooler
        self.saw_listen = False
        super().__init__(database)

    def inspect(self, data):
        self.saw_listen |= b"LISTEN" in data
        before, key, after = data.partition(BACKEND_KEY)
        is_greeting = key and after[8:] == READY
        return before + key + b"\x7f" + after[1:] if self.as_pooler and is_greeting else data
