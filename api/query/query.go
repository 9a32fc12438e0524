// Package query writes the parameters of a URL, for the client's requests and the console's links.
package query

import (
	"fmt"
	"net/url"
	"reflect"
	"time"
)

// Of takes names and values in turn, and leaves out each value that is its type's zero.
func Of(pairs ...any) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		switch name := pairs[i].(string); value := pairs[i+1].(type) {
		case time.Time:
			if !value.IsZero() {
				values.Set(name, value.Format(time.RFC3339Nano))
			}
		default:
			if !reflect.ValueOf(value).IsZero() {
				values.Set(name, fmt.Sprint(value))
			}
		}
	}
	return values
}
