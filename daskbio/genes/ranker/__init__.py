"""The default method: a learnt ranker over path features."""
