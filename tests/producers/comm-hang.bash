# shellcheck shell=bash
trace-synth -o hung --ranks 8 --tensor 2 --hang never_called:3 >/dev/null
trace-synth -o lagging --ranks 8 --tensor 4 --gloo --hang lagging:3 >/dev/null
trace-read hung | comm-hang
trace-read lagging | comm-hang
