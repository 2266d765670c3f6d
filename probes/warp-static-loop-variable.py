# probe.title: wp.static() takes a global in place of the loop variable of the same name
# probe.link: https://github.com/NVIDIA/warp/issues/1139
# probe.tags: warp
# probe.uses: warp-lang
# probe.requires: warp-lang>=1.4
# probe.symptom: ^AssertionError: wrong values
import warp as wp

i = 7


@wp.kernel
def fill(out: wp.array(dtype=wp.int32)):
    for i in range(3):
        out[i] = wp.static(i)


wp.init()
out = wp.zeros(3, dtype=wp.int32, device="cpu")
wp.launch(fill, dim=1, inputs=[out], device="cpu")
got = out.numpy().tolist()
if got != [0, 1, 2]:
    raise AssertionError(f"wrong values: got {got}, wanted [0, 1, 2]")
