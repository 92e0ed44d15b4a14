name: cudalint
description: Finds the CUDA calls that will fail or corrupt data, and annotates them in the pull request
branding:
  icon: cpu
  color: green

inputs:
  paths:
    description: Files and folders to lint, separated by white space. Quote a name that holds a space.
    default: .
  options:
    description: Further options for cudalint, written the same way.
    default: ""
  since:
    description: Report only the findings that this git revision has not, such as the base of a pull request.
    default: ""
  sarif-file:
    description: Also write the findings to this file as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - name: Identify the build
      id: build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/key.sh"

    - name: Restore the build
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/cudalint
        key: ${{ steps.build.outputs.key }}

    - name: Build cudalint
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh"

    # Saved here, since a cache that waits for the end of the job is dropped when findings fail it.
    - name: Save the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/cudalint
        key: ${{ steps.build.outputs.key }}

    - name: Lint
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/lint.sh"
