name: triage
description: Sorts a report, as from a webhook. It looks into an urgent one and asks you, and drafts a reply to any other.
steps:
  - id: sort
    prompt: |
      Begin with URGENT if this report means lost data, a leak or an outage.
      Otherwise begin with ROUTINE. Then give your reason in a sentence.

      {{input}}
  - id: route
    if: { of: sort, starts_with: URGENT }
    then:
      - id: investigate
        prompt: |
          Change no file. Find the likely cause, and propose a fix.

          {{input}}
      - id: go-ahead
        approval: |
          An urgent report has come. Make this fix?

          {{investigate}}
      - id: fix
        prompt: |
          Make this fix, test it, and say what you changed.

          {{investigate}}

          {{go-ahead}}
    else:
      - id: reply
        prompt: |
          Draft a short, kind reply to this report.

          {{input}}
