// Package workbook turns the cells above a script in a workbook into its context.
package workbook

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

var separators = regexp.MustCompile(`[^a-z0-9_]+`)

// CanonicalName is the member of the context under which a cell appears.
func CanonicalName(name string) string {
	name = strings.Trim(separators.ReplaceAllString(strings.ToLower(name), "_"), "_")
	if name == "" || (name[0] >= '0' && name[0] <= '9') {
		return "question_" + name
	}
	return name
}

// Resolve replaces an item's upstream and device, whose raw values must be JSON,
// by the context and data that they stand for.
func Resolve(item *api.Item) (warnings []string, refusal *api.Error) {
	cells, device := item.Upstream, item.Device
	if item.Upstream, item.Device = nil, nil; len(cells) == 0 && device == nil {
		return nil, nil
	}
	if item.Context != nil {
		return nil, api.Errorf(api.CodeInvalidInput, "an item has either context, or upstream and device")
	}
	members, nearestOutput, refusal := gather(cells, device)
	if refusal != nil {
		return nil, refusal
	}
	if len(members) == 0 {
		return nil, nil
	}
	for _, m := range members {
		item.Context = append(append(api.AppendString(append(item.Context, ','), m.name), ':'), m.value...)
		if m.hidden > 0 && len(warnings) < api.MaxWarnings {
			warnings = append(warnings, fmt.Sprintf("%d upstream cells have the name %.80q; ctx holds the nearest", m.hidden+1, m.name))
		}
	}
	item.Context[0], item.Context = '{', append(item.Context, '}')
	if item.Data == nil {
		item.Data = nearestOutput
	}
	return warnings, nil
}

type member struct {
	name  string
	value []byte
	// hidden counts the earlier cells of the same name.
	hidden int
}

// gather lists the context's members in the order of their cells. With no output, the nearest is {}.
func gather(cells []api.Cell, device []byte) (members []member, nearestOutput []byte, refusal *api.Error) {
	id, refusal := deviceID(device)
	if refusal != nil {
		return nil, nil, refusal
	}
	nearestOutput, positions := []byte("{}"), map[string]int{}
	for i, cell := range cells {
		var value []byte
		switch cell.Kind {
		case api.CellQuestion:
			if isValue(cell.Answer) {
				value = fmt.Appendf(nil, `{"answer":%s}`, cell.Answer)
			}
		case api.CellProtocol, api.CellCommand, api.CellMacro:
			if value = outputOf(cell, device != nil, id); isValue(value) {
				nearestOutput = value
			}
		default:
			return nil, nil, api.Errorf(api.CodeInvalidInput, "upstream[%d] has the kind %.40q; it must be question, protocol, command or macro", i, cell.Kind)
		}
		if !isValue(value) {
			continue
		}
		name := CanonicalName(cell.Name)
		if at, clash := positions[name]; clash {
			members[at] = member{name, value, members[at].hidden + 1}
		} else {
			positions[name], members = len(members), append(members, member{name: name, value: value})
		}
	}
	if device != nil {
		members = append(members, member{name: "$device", value: device})
	}
	return members, nearestOutput, nil
}

// outputOf never falls back on the output of a cell that ran on several devices, which is some one device's.
func outputOf(cell api.Cell, hasDevice bool, id string) []byte {
	switch {
	case !hasDevice || cell.DeviceOutputs == nil:
		return cell.Output
	case id == "":
		return nil
	}
	return cell.DeviceOutputs[id]
}

// isValue takes null for absent, as the API does elsewhere.
func isValue(value []byte) bool { return len(value) > 0 && value[0] != 'n' }

// deviceID is empty for a device that has none.
func deviceID(device []byte) (id string, refusal *api.Error) {
	if len(device) > 0 && device[0] == '{' {
		var object struct {
			ID jsontext.Value `json:"id"`
		}
		_ = json.Unmarshal(device, &object, api.LenientJSON) // any object fits
		device = object.ID
	}
	switch {
	case !isValue(device):
		return "", nil
	case device[0] == '-' || (device[0] >= '0' && device[0] <= '9'):
		return string(device), nil
	case json.Unmarshal(device, &id, api.LenientJSON) != nil:
		return "", api.Errorf(api.CodeInvalidInput, "device must be an object whose id is a string or a number, or that id alone")
	}
	return id, nil
}
