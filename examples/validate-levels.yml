# A GitHub Actions workflow for a game's repository: copy it to .github/workflows/.
# Set the repository variable SICHUAN_URL to the git URL that sichuan is installed from.
name: Levels

on: [push, pull_request]

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install "git+$SICHUAN_URL"
        env:
          SICHUAN_URL: ${{ vars.SICHUAN_URL }}
      - run: sichuan validate levels --format github --report levels.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: levels
          path: levels.html
