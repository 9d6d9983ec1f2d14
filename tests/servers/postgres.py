"""The process of a home's local Postgres."""

from core.store.local_postgres import processes
from core.store.local_postgres.cluster import Cluster


def postmaster(settings):
    cluster = Cluster(settings.sourcebook_home)
    return processes.postmaster(cluster, cluster.address())
