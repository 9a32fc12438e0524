module github.com/petri-run/petri/test/peers/jsonlogic

go 1.26.0

require github.com/petri-run/petri v0.0.0

require (
	github.com/diegoholiveira/jsonlogic/v3 v3.11.3
	github.com/go-json-experiment/json v1.27.2 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/petri-run/petri => ../../..
