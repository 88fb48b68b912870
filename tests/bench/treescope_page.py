"""What the layout export is compared with: treescope's page for a 4096 x 4096 array on a 64 x 64 mesh.

Prints the seconds that rendering took, without importing JAX or making the mesh.
"""

import os
import statistics
import sys
import time
from pathlib import Path


def main() -> None:
    os.environ.update(XLA_FLAGS="--xla_force_host_platform_device_count=4096", JAX_PLATFORMS="cpu")
    import jax
    import numpy as np
    import treescope

    mesh = jax.sharding.Mesh(np.array(jax.devices()).reshape(64, 64), ("x", "y"))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x", "y"))
    array = jax.device_put(np.zeros((4096, 4096), np.float32), sharding)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        page = treescope.render_array_sharding(array)._repr_html_()
        times.append(time.perf_counter() - start)
    Path(sys.argv[1]).write_text(page)
    print(statistics.median(times))


if __name__ == "__main__":
    main()
