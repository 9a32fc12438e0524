package httpapi

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher"
)

const (
	maxMacroItems       = 5000
	defaultMacroSeconds = 30
	maxMacroSeconds     = 60
)

// macroRequest is the body of an openJII-compatible route. As there, unknown members are ignored.
type macroRequest struct {
	entries []dispatcher.Entry
	timeout float64
	// inner reads the values that need a second look.
	inner scanner
}

// read calls member, which must read the value, for every member but timeout.
func (m *macroRequest) read(body []byte, member func(s *scanner, name []byte) error) error {
	var s scanner
	var timeout *float64
	err := s.scan(body, func() error {
		if s.decoder.PeekKind() != '{' {
			_, err := s.value()
			return cmp.Or[error](err, badRequest("the body must be a JSON object"))
		}
		return s.members(func(name []byte) error {
			if string(name) == "timeout" {
				return s.option(name, "a number of seconds", &timeout)
			}
			return member(&s, name)
		})
	})
	if err != nil {
		return malformed(err)
	}
	if m.timeout = defaultMacroSeconds; timeout != nil {
		m.timeout = *timeout
	}
	if m.timeout < 1 || m.timeout > maxMacroSeconds {
		return badRequest("timeout is %v; it must be from 1 to %d seconds", m.timeout, maxMacroSeconds)
	}
	return nil
}

func (m *macroRequest) readBatch(body []byte) error {
	err := m.read(body, func(s *scanner, name []byte) error {
		if string(name) == "items" && s.decoder.PeekKind() != '"' {
			return m.readItems(s)
		}
		value, err := s.value()
		if err != nil || string(name) != "items" {
			return err
		}
		var held scanner
		if err := held.scan(unquote(value), func() error { return m.readItems(&held) }); err != nil {
			return badRequest("items is a string, but does not hold a valid array of items: %v", malformed(err))
		}
		return nil
	})
	if err == nil && len(m.entries) == 0 {
		return badRequest("items must have 1 to %d items", maxMacroItems)
	}
	return err
}

func (m *macroRequest) readItems(s *scanner) error {
	if m.entries = nil; s.decoder.PeekKind() != '[' {
		_, err := s.value()
		return cmp.Or[error](err, badRequest("items must be an array"))
	}
	return s.elements(func() (err error) {
		if len(m.entries) == maxMacroItems {
			return badRequest("items must have 1 to %d items", maxMacroItems)
		}
		var e dispatcher.Entry
		if s.decoder.PeekKind() == '{' {
			err = s.members(func(name []byte) error { return s.itemMember(&e, name, m.setMember) })
		} else {
			e.Refusal = api.Errorf(api.CodeInvalidInput, "an item must be an object with id, macro_id and data")
			e.Data, err = s.value()
		}
		if e.Script == "" {
			e.Refusal = cmp.Or(e.Refusal, api.Errorf(api.CodeInvalidInput, "macro_id is missing"))
		}
		m.entries = append(m.entries, e)
		return err
	})
}

func (m *macroRequest) readOne(body []byte, macro string) error {
	m.entries = make([]dispatcher.Entry, 1)
	err := m.read(body, func(s *scanner, name []byte) error { return s.itemMember(&m.entries[0], name, m.setMember) })
	m.entries[0].Script = macro
	return err
}

func (m *macroRequest) setMember(s *scanner, e *dispatcher.Entry, name, value []byte) (refusal *api.Error) {
	switch string(name) {
	case "id":
		e.ID = value
	case "macro_id":
		e.Script, refusal = s.text(name, value)
	case "workbook_version_id":
		e.Release, refusal = s.text(name, value)
	case "data":
		e.Data, e.Warnings, refusal = m.unwrap(m.parsed(value))
	case "context":
		if string(value) != `""` {
			e.Context = m.parsed(value)
		}
	}
	return refusal
}

// parsed returns the JSON that a string holds, and any other value as it is.
func (m *macroRequest) parsed(value []byte) []byte {
	if value[0] != '"' {
		return value
	}
	held, _ := jsontext.AppendUnquote(nil, value) // a copy, since scanning may change it
	held = bytes.Trim(held, " \t\r\n")
	if m.inner.scan(held, m.inner.decoder.SkipValue) != nil {
		return value
	}
	return held
}

// unwrap replaces a measurement's envelope, {"sample": ...}, by the sample.
func (m *macroRequest) unwrap(data []byte) (_ []byte, warnings []string, refusal *api.Error) {
	// Most data cannot have the member, however its name is spelled, and needs no second scan.
	if data[0] != '{' || (!bytes.Contains(data, []byte(`"sample"`)) && !bytes.Contains(data, []byte(`\u00`))) {
		return data, nil, nil
	}
	s := &m.inner
	var sample jsontext.Value
	_ = s.scan(data, func() error { // data has been read as JSON once
		return s.members(func(name []byte) error {
			value, err := s.value()
			if string(name) == "sample" {
				sample = value
			}
			return err
		})
	})
	if sample.Kind() == '{' {
		return sample, nil, nil
	}
	if sample.Kind() != '[' {
		return data, nil, nil
	}
	count := 0
	_ = s.scan(sample, func() error {
		return s.elements(func() error {
			value, err := s.value()
			if count++; count == 1 {
				data = value
			}
			return err
		})
	})
	switch {
	case count == 0:
		refusal = api.Errorf(api.CodeInvalidInput, "empty-envelope: the data's sample is an empty array")
	case count > 1:
		warnings = []string{fmt.Sprintf("dropped %d of the entries of sample; only the first was used", count-1)}
	}
	return data, warnings, refusal
}
