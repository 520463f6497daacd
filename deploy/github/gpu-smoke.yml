# Copy into .github/workflows/, and give jobs that use the GPU `needs: gpu-smoke`.
# The runner has gpubench installed, and the label "gpu".
name: GPU smoke test

on:
  workflow_dispatch:
  schedule:
    - cron: "17 5 * * *"

permissions: {}

jobs:
  gpu-smoke:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 5
    steps:
      - name: Check the GPUs
        shell: bash # with pipefail, so that tee does not hide the verdict
        run: |
          rm -f gpubench.json gpubench.xml gpubench.html
          gpubench check --quiet -o gpubench.json -o gpubench.xml -o gpubench.html |
            tee -a "$GITHUB_STEP_SUMMARY"
      - name: Keep the reports
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gpubench
          path: gpubench.*
