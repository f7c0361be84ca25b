# A GitHub Actions workflow for a game's repository: copy it to .github/workflows/.
# Set the repository variable SICHUAN_URL to the git URL that sichuan is installed from.
name: Levels

on: [push, pull_request]

jobs:
  validate:
    runs-on: ubuntu-latest
    env:
      SICHUAN_CACHE: /tmp/sichuan-kernels
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "git+$SICHUAN_URL"
        env:
          SICHUAN_URL: ${{ vars.SICHUAN_URL }}
      # Kernels are compiled for each version and each CPU, so the newest cache is added to.
      - uses: actions/cache@v5
        with:
          path: ${{ env.SICHUAN_CACHE }}
          key: sichuan-${{ runner.os }}-${{ github.run_id }}
          restore-keys: sichuan-${{ runner.os }}-
      - run: sichuan validate levels --format github --report levels.html
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: levels
          path: levels.html
