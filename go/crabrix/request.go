package crabrix

import (
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// fields is the input of a call that has no options type.
type fields map[string]any

func encodeRequest(id int64, name string, input any) ([]byte, error) {
	// encoding/json would put U+FFFD in place of the bad bytes, and say nothing.
	if !isUTF8(reflect.ValueOf(input)) {
		return nil, &Error{Code: InvalidArgument, Message: "A string is not valid UTF-8.", Action: "Convert it to UTF-8."}
	}
	line, err := json.Marshal(fields{"id": id, "call": name, "input": input})
	if len(line) > maxLineBytes {
		message := fmt.Sprintf("The request is over %d bytes.", maxLineBytes)
		return nil, &Error{Code: LimitExceeded, Message: message, Action: "Send less at a time."}
	}
	return line, err
}

func isUTF8(v reflect.Value) bool {
	valid := true
	switch v.Kind() {
	case reflect.String:
		valid = utf8.ValidString(v.String())
	case reflect.Pointer, reflect.Interface:
		valid = isUTF8(v.Elem())
	case reflect.Struct:
		for i := 0; valid && i < v.NumField(); i++ {
			valid = isUTF8(v.Field(i))
		}
	case reflect.Slice:
		for i := 0; valid && i < v.Len(); i++ {
			valid = isUTF8(v.Index(i))
		}
	case reflect.Map:
		for entries := v.MapRange(); valid && entries.Next(); {
			valid = isUTF8(entries.Key()) && isUTF8(entries.Value())
		}
	}
	return valid
}
