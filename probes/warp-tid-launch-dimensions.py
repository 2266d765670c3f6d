# probe.title: Scalar wp.tid() gives the flat index under a two-dimensional launch
# probe.link: https://github.com/newton-physics/newton/issues/2546
# probe.tags: warp
# probe.uses: warp-lang
# probe.symptom: ^AssertionError: wrong indices
"""The report's kernel indexed out of bounds and crashed only at times. This one counts indices."""

import warp as wp

ROWS, COLUMNS = 3, 4


@wp.kernel
def count(seen: wp.array(dtype=wp.int32)):
    i = wp.tid()
    wp.atomic_add(seen, i, 1)


wp.init()
seen = wp.zeros(ROWS * COLUMNS, dtype=wp.int32, device="cpu")  # room for a flat index too
wp.launch(count, dim=(ROWS, COLUMNS), inputs=[seen], device="cpu")
got = seen.numpy().tolist()
wanted = [COLUMNS] * ROWS + [0] * (ROWS * COLUMNS - ROWS)
if got != wanted:
    raise AssertionError(f"wrong indices: each was seen {got} times, wanted {wanted}")
