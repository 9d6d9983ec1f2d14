"""The one lifecycle of work that outlives a page: kinds, worker, steps, events and schedules."""
