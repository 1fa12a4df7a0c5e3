name: draft-and-review
description: Writes a text, has it reviewed until it passes, and asks you before finishing.
steps:
  - id: polish
    max: 3
    exhausted: continue
    until: { of: review, starts_with: PASS }
    repeat:
      - id: draft
        prompt: |
          Write this, and reply with the text alone: {{input}}

          The last draft, if there is one:
          {{draft}}

          What its reviewer said:
          {{review}}
      - id: review
        prompt: |
          Review this draft of: {{input}}
          Begin with PASS if it can go out as it is.
          Otherwise begin with REVISE, and list what must change.

          {{draft}}
  - id: sign-off
    approval: |
      Is this ready? A note goes to the last edit.

      {{draft}}
  - id: final
    prompt: |
      Reply with this text alone, changed only as the note asks.

      Note: {{sign-off}}

      {{draft}}
