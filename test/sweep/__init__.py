"""The fault sweep: record one pass of the real program, then fail each of its requests in each way."""
