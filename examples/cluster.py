"""The same call on this machine's threads and on a cluster of worker processes."""

from distributed import Client, LocalCluster

from daskbio import strings

if __name__ == "__main__":
    reads = strings.simulate(seed=1)
    on_threads = strings.cluster(reads)

    # Dask's dashboard listens on every interface unless it is given an address.
    local = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with local, Client(local):
        on_workers = strings.cluster(reads)

    assert on_workers.equals(on_threads)
    print("Two worker processes found the same clusters as the threads did.")
