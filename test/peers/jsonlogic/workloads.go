package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

type workload struct {
	name, rule string
	data       []byte
}

const (
	eligibility = `{"if": [
		{"missing": ["age", "country"]}, "incomplete",
		{"and": [{">=": [{"var": "age"}, 18]}, {"in": [{"var": "country"}, ["DE", "FR", "NL", "BE"]]},
			{"or": [{"==": [{"var": "plan.tier"}, "gold"]}, {">": [{"var": "plan.spend"}, 250]}]}]},
		{"cat": ["offer-", {"var": "country"}]},
		"none"]}`
	orderTotal = `{"reduce": [
		{"filter": [{"var": "lines"}, {">": [{"var": "qty"}, 0]}]},
		{"+": [{"var": "accumulator"}, {"*": [{"var": "current.qty"}, {"var": "current.cents"}]}]}, 0]}`
)

func workloads() []workload {
	random := rand.New(rand.NewPCG(1, 2))
	array := func(count int, element func() string) string {
		elements := make([]string, count)
		for i := range elements {
			elements[i] = element()
		}
		return "[" + strings.Join(elements, ",") + "]"
	}
	order := func(lines int) []byte {
		return fmt.Appendf(nil, `{"id":"order-7","customer":{"email":"c7@example.com"},"lines":%s}`, array(lines, func() string {
			return fmt.Sprintf(`{"sku":"ab-%d","qty":%d,"cents":%d,"group":"%c"}`,
				100+random.IntN(900), random.IntN(5), random.IntN(9000), 'a'+random.IntN(3))
		}))
	}
	trace := fmt.Appendf(nil, `{"time":7,"raw":%s}`, array(5000, func() string { return fmt.Sprint(20000 + random.IntN(4000)) }))
	return []workload{
		{"sum", `{"+": [{"var": "a"}, {"var": "b"}]}`, []byte(`{"a":4711,"b":137}`)},
		{"eligibility", eligibility, []byte(`{"name":"Ada","age":36,"country":"NL","plan":{"tier":"silver","spend":310.5}}`)},
		{"order total", orderTotal, order(20)},
		{"large order total", orderTotal, order(20_000)},
		{"one field of an order", `{"==": [{"var": "customer.email"}, "c7@example.com"]}`, order(20)},
		{"lines of a group", `{"filter": [{"var": "lines"}, {"==": [{"var": "group"}, "a"]}]}`, order(2_000)},
		{"scale a trace", `{"map": [{"var": "raw"}, {"/": [{"var": ""}, 65535]}]}`, trace},
	}
}
