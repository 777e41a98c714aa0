# Drafts a reply to each new issue. Copy it to .github/workflows/; docs/tickets.md has the settings.
name: Answer an issue

on:
  issues:
    types: [opened]

permissions:
  contents: read
  issues: write # only for the last step

jobs:
  answer:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.COMPATCHECK_REPOSITORY }}
          path: checker
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install ./checker
      # The issue's text goes from the event's file to standard input. No shell ever sees it.
      - name: Draft the reply
        shell: python
        run: |
          import json, os, subprocess, sys

          with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as event:
              issue = json.load(event)["issue"]
          ticket = issue["title"] + "\n\n" + (issue["body"] or "")
          subprocess.run(
              [sys.executable, "-m", "compatcheck", "explain", "-", "--output", "reply.md"],
              input=ticket.encode(errors="replace"),
              stdout=subprocess.DEVNULL,  # the runner would obey a log line that starts with ::
              check=True,
          )
          with open("reply.md", "rb") as reply, open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as page:
              page.write(reply.read())
      - name: Post it
        if: vars.COMPATCHECK_POST == 'true'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.issue.number }}
        run: gh issue comment "$NUMBER" --body-file reply.md
