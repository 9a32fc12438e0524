module github.com/petri-run/petri/test/bench/peers/jsonlogic

go 1.26.0

require github.com/diegoholiveira/jsonlogic/v3 v3.11.3
