package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/petri-run/petri/api"
)

var errTooManyCells = fmt.Errorf("upstream has over %d cells", api.MaxCells)

// readCells reads an item's upstream, which is known to be JSON. The cells point into it.
func readCells(upstream []byte) (cells []api.Cell, refusal *api.Error) {
	if upstream[0] != '[' {
		return nil, api.Errorf(api.CodeInvalidInput, "upstream must be an array of cells")
	}
	if len(upstream) > api.MaxItemBytes {
		return nil, api.Errorf(api.CodeInvalidInput, "upstream is %d bytes; the limit is %d", len(upstream), api.MaxItemBytes)
	}
	var s scanner
	err := s.scan(upstream, func() error {
		cells = nil
		return s.elements(func() error {
			if len(cells) == api.MaxCells {
				return errTooManyCells
			}
			cells = append(cells, api.Cell{})
			return s.cell(&cells[len(cells)-1])
		})
	})
	switch {
	case errors.Is(err, errTooManyCells):
		return nil, api.Errorf(api.CodeInvalidInput, "%v", err)
	case err != nil:
		return nil, api.Errorf(api.CodeInvalidInput, "upstream[%d]: %v", len(cells)-1, err)
	}
	return cells, nil
}

// cell ignores other members, since a runner may send its cells as it keeps them.
func (s *scanner) cell(cell *api.Cell) error {
	if s.decoder.PeekKind() != '{' {
		return errors.New("a cell must be an object with a name and a kind")
	}
	return s.members(func(name []byte) error {
		if string(name) == "device_outputs" && s.decoder.PeekKind() == '{' {
			cell.DeviceOutputs = map[string]json.RawMessage{}
			return s.members(func(id []byte) (err error) {
				cell.DeviceOutputs[string(id)], err = s.value()
				return err
			})
		}
		value, err := s.value()
		if err != nil || value[0] == 'n' {
			return err
		}
		switch member := string(name); {
		case member == "answer":
			cell.Answer = value
		case member == "output":
			cell.Output = value
		case member == "device_outputs":
			return errors.New("device_outputs must be an object with an output for each device's id")
		case (member == "name" || member == "kind") && value[0] != '"':
			return fmt.Errorf("%s must be a string", member)
		case member == "name":
			cell.Name = string(unquote(value))
		case member == "kind":
			cell.Kind = api.CellKind(unquote(value))
		}
		return nil
	})
}
