"""The one model in memory, which every format reads into and writes from."""
