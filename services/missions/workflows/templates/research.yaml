name: research
description: Splits a question into parts, looks into them side by side, and writes one answer.
steps:
  - id: split
    prompt: |
      Split this question into three to five that can be researched apart.
      Reply with a JSON array of strings, and nothing else.

      {{input}}
  - id: findings
    for_each: split
    do:
      - id: look
        attempts: 2
        prompt: |
          Research this. Say what you found, how sure it is,
          and where each claim comes from.

          {{item}}
  - id: answer
    prompt: |
      Answer this question from the findings below: {{input}}
      Give the conclusion first, keep the sources, and say what is still open.

      {{findings}}
