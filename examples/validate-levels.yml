# A GitHub Actions workflow for a game's repository: copy it to .github/workflows/.
# It checks the pack that the sichuan.toml at the top of the repository names.
# Replace SICHUAN_GIT_URL below with the git URL that sichuan is installed from.
name: Levels

on:
  pull_request:
  push:
    branches: [main]

jobs:
  validate:
    runs-on: ubuntu-latest
    env:
      SICHUAN_CACHE: /tmp/sichuan-kernels
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+SICHUAN_GIT_URL"
      # Kernels are compiled for each version and each CPU, so the newest cache is added to.
      - uses: actions/cache@v5
        with:
          path: ${{ env.SICHUAN_CACHE }}
          key: sichuan-${{ runner.os }}-${{ github.run_id }}
          restore-keys: sichuan-${{ runner.os }}-
      # A pull request is checked out as its merge, whose first parent is the base branch.
      # A base branch that has no pack yet, or one that cannot be read, gives an empty file.
      - name: Check the base branch
        if: github.event_name == 'pull_request'
        run: |
          git worktree add "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          sichuan validate --format json > "$RUNNER_TEMP/base.json" || true
      - name: Check the levels
        run: |
          if [ -s "$RUNNER_TEMP/base.json" ]; then set -- --baseline "$RUNNER_TEMP/base.json"; fi
          sichuan validate --format github --report levels.html "$@"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: levels
          path: levels.html
