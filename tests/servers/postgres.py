"""The process of a home's local Postgres."""

from core.store.local_postgres import cluster


def postmaster(settings):
    own = cluster.Cluster(settings.sourcebook_home)
    return cluster.postmaster(own, own.address())
