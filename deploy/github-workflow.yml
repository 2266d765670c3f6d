# An example for a repository that keeps its probes in probes/. Copy it to .github/workflows, and set
# the repository variable CUBISECT_TARBALL to where you keep the tarball.
name: cubisect
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      version:
        description: A CUDA version to upgrade to, such as 13.0. Every probe must pass on it.
        required: false

permissions:
  contents: read
concurrency: cubisect # each run starts from the trials of the one before

jobs:
  sweep:
    runs-on: ubuntu-24.04 # gives the compile-time verdicts; kernels need a runner with a GPU
    env:
      CUBISECT_HOME: ${{ github.workspace }}/.cubisect
    steps:
      - uses: actions/checkout@v4

      - name: Install cubisect
        shell: bash
        env:
          TARBALL: ${{ vars.CUBISECT_TARBALL }}
        run: |
          mkdir "$RUNNER_TEMP/cubisect"
          curl -fsSL "$TARBALL" | tar -xz --strip-components=1 -C "$RUNNER_TEMP/cubisect"
          echo "$RUNNER_TEMP/cubisect/bin" >>"$GITHUB_PATH"

      # --check needs the earlier trials to tell a new failure from a known one.
      - uses: actions/cache/restore@v4
        with:
          path: .cubisect/cubisect.db*
          key: cubisect-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: cubisect-

      - name: Fetch toolkits
        run: |
          cubisect fetch nvrtc 12.8.. --from pip
          cubisect fetch nvcc 13.0.. --from pip

      # Fails once for each new failure, so that a known one does not hide the next.
      - name: Sweep
        if: ${{ !inputs.version }}
        run: cubisect sweep --check --junit cubisect.xml

      # Fails every time, until each probe passes on that version.
      - name: Gate
        if: ${{ inputs.version }}
        env:
          VERSION: ${{ inputs.version }}
        run: cubisect gate "$VERSION"

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: .cubisect/cubisect.db*
          key: cubisect-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: cubisect-junit
          path: cubisect.xml
