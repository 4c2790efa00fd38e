# shellcheck shell=bash
trace-read --args "$FIXTURES"/*.{json,csv,tp}
