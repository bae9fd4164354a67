"""Adapters for training frameworks. None is imported unless it is used."""
