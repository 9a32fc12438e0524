package api

import "fmt"

// Code says why an item failed. The values are stable.
type Code string

// The reasons for which an item can fail.
const (
	CodeTimeout            Code = "timeout"
	CodeFuelExhausted      Code = "fuel_exhausted"
	CodeMemoryLimit        Code = "memory_limit"
	CodeOutputLimit        Code = "output_limit"
	CodeInvalidInput       Code = "invalid_input"
	CodeScriptNotFound     Code = "script_not_found"
	CodeCompileError       Code = "compile_error"
	CodeScriptError        Code = "script_error"
	CodeInvalidOutput      Code = "invalid_output"
	CodeRuntimeUnavailable Code = "runtime_unavailable"
	CodeExecutorCrashed    Code = "executor_crashed"
	CodeDeadlineExceeded   Code = "deadline_exceeded"
	CodeCancelled          Code = "cancelled"
	CodeQuotaExceeded      Code = "quota_exceeded"
)

// Codes lists every code.
func Codes() []Code {
	return []Code{
		CodeTimeout, CodeFuelExhausted, CodeMemoryLimit, CodeOutputLimit, CodeInvalidInput,
		CodeScriptNotFound, CodeCompileError, CodeScriptError, CodeInvalidOutput,
		CodeRuntimeUnavailable, CodeExecutorCrashed, CodeDeadlineExceeded, CodeCancelled, CodeQuotaExceeded,
	}
}

// Retryable reports whether the same item and script may succeed when sent again.
func (c Code) Retryable() bool {
	return c == CodeRuntimeUnavailable || c == CodeDeadlineExceeded || c == CodeCancelled || c == CodeQuotaExceeded
}

// Error is the failure of one item, or of a script that does not compile.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Line counts from 1 in the author's source; 0 means unknown.
	Line      int    `json:"line,omitzero"`
	Stack     string `json:"stack,omitzero"`
	Retryable bool   `json:"retryable"`
}

// Errorf builds an Error that is retryable if its code is.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: code.Retryable()}
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("%s: line %d: %s", e.Code, e.Line, e.Message)
	}
	return fmt.Sprintf("%s: %s", e.Code, e.Message)
}
