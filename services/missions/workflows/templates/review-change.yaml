name: review-change
description: Reviews a change to the code from three sides at once, then confirms and ranks the findings.
steps:
  - id: reviews
    parallel:
      - id: faults
        prompt: |
          Change no file. Look for wrong results, lost data and crashes in: {{input}}
      - id: security
        prompt: |
          Change no file. Look for leaks, missing checks of rights,
          and text that becomes a command in: {{input}}
      - id: tests
        prompt: |
          Change no file. Say which behaviour no test covers in: {{input}}
  - id: verdict
    prompt: |
      Confirm each of these findings by reading the code, and drop the others.
      List what is left with its file and line, the most serious first.

      {{reviews}}
