# A GitHub Actions workflow to copy to .github/workflows/ in a checkout of cnet. It trains, fails
# if the test accuracy is too low, and keeps the run, the graph and the report either way.
name: model
on: [push, pull_request]
permissions:
  contents: read

jobs:
  train:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - name: Build
        run: |
          source scripts/lib/common.bash
          need_build_packages curl  # which fetches the data
          make -j "$(nproc)"
      - uses: actions/cache@v6
        with:
          path: data/mnist
          key: data-${{ hashFiles('scripts/lib/datasets.sha256') }}
      - name: Fetch the data
        run: scripts/fetch-data
      - name: Train and gate
        run: scripts/ci-example specs/mnist-mlp.yaml 0.97 artifacts
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: model
          path: artifacts
