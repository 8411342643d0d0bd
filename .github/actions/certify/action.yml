name: runcert
description: Judge an agent runner with runcert, or merge the shards of such a run

inputs:
  runner:
    description: A manifest file, or the name of a built-in manifest. Needed unless `merge` is given
  bin:
    description: The program to launch in place of the manifest's
  suite:
    description: Suites to play, separated by commas; all by default
  baseline:
    description: A file of known failures
  shard:
    description: K/N, to play one shard of a matrix
  seed:
    description: Fixes every sample; give it together with a baseline
  timeout-scale:
    description: Multiplies every deadline and grace period
  merge:
    description: A folder that holds the shards' reports. They are merged, and nothing is played
  out:
    description: The output folder
    default: runcert-out
  artifact:
    description: The name under which the reports are uploaded, or '' for no upload. Evidence is never uploaded
    default: runcert-report

outputs:
  certified:
    description: The certified profiles, as a JSON array
    value: ${{ steps.runcert.outputs.certified }}
  profiles:
    description: Each profile with its coverage and obstacles, as a JSON array
    value: ${{ steps.runcert.outputs.profiles }}

runs:
  using: composite
  steps:
    - name: Require namespaces
      if: inputs.merge == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../../allow-namespaces.sh"'
    # From the action's own copy of the repository, so the action's version is runcert's.
    - name: Install runcert
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        rustup toolchain install stable --profile minimal --no-self-update
        cargo +stable install --locked --path suites --root "$RUNNER_TEMP/runcert"
        echo "$RUNNER_TEMP/runcert/bin" >>"$GITHUB_PATH"
    - name: Judge
      id: runcert
      shell: bash
      run: '"$GITHUB_ACTION_PATH/certify.sh"'
      env:
        INPUT_RUNNER: ${{ inputs.runner }}
        INPUT_BIN: ${{ inputs.bin }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_TIMEOUT_SCALE: ${{ inputs.timeout-scale }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_OUT: ${{ inputs.out }}
    - name: Upload the reports
      if: ${{ !cancelled() && inputs.artifact != '' && steps.runcert.outputs.certified != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        overwrite: true
        path: |
          ${{ inputs.out }}/report.json
          ${{ inputs.out }}/report.html
          ${{ inputs.out }}/junit.xml
          ${{ inputs.out }}/summary.md
