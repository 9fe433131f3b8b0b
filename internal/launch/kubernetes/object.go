package kubernetes

import (
	"fmt"
	"maps"
	"slices"
)

// object is a part of a manifest. It has no fixed type, since a template may use any field of any version.
type object = map[string]any

// dig returns the value at a path of keys, or the zero value if there is none of that type.
func dig[T any](value any, path ...string) T {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

// nest returns an object that has only this value, at a path of keys.
func nest(value any, path ...string) object {
	for _, key := range slices.Backward(path[1:]) {
		value = object{key: value}
	}
	return object{path[0]: value}
}

// overlay returns base with over laid on it, and changes neither. Mappings are merged, a null removes a plain value,
// and lists are joined as joinLists says. A value of another shape replaces the base's: see checkShape.
func overlay(base, over object) object {
	merged := object{}
	maps.Copy(merged, base)
	for key, value := range over {
		switch value := value.(type) {
		case object:
			merged[key] = overlay(dig[object](base, key), value)
		case []any:
			merged[key] = joinLists(key, dig[[]any](base, key), value)
		case nil:
			if shapeOf(base[key]) == plainValue {
				delete(merged, key)
			}
		default:
			merged[key] = value
		}
	}
	return merged
}

// joinLists merges the first containers, adds to the lists that the pod needs its own entries in, and replaces others.
func joinLists(key string, base, over []any) []any {
	switch {
	case len(base) == 0:
		return over
	case key == "containers" && len(over) > 0:
		first := overlay(dig[object](base[0]), dig[object](over[0]))
		return slices.Concat([]any{first}, base[1:], over[1:])
	case slices.Contains([]string{"containers", "tolerations", "volumes", "matchFields"}, key):
		return slices.Concat(base, over)
	case key == "volumeMounts":
		isReplaced := func(old any) bool {
			return slices.ContainsFunc(over, func(mount any) bool {
				return dig[string](mount, "mountPath") == dig[string](old, "mountPath")
			})
		}
		return slices.Concat(slices.DeleteFunc(slices.Clone(base), isReplaced), over)
	}
	return over
}

const plainValue = "a plain value"

func shapeOf(value any) string {
	switch value.(type) {
	case object:
		return "a mapping"
	case []any:
		return "a list"
	}
	return plainValue
}

// checkShape refuses a value that is not shaped like the model, since overlay would lose one of the two.
func checkShape(model, value any, path string) error {
	if model == nil || value == nil {
		return nil
	}
	if shapeOf(value) != shapeOf(model) {
		return fmt.Errorf("%s is %s, and must be %s; check its indentation and dashes",
			path, shapeOf(value), shapeOf(model))
	}
	if models, items := dig[[]any](model), dig[[]any](value); len(models) > 0 && len(items) > 0 {
		return checkShape(models[0], items[0], path+"[0]")
	}
	for _, key := range slices.Sorted(maps.Keys(dig[object](model))) {
		if err := checkShape(dig[any](model, key), dig[any](value, key), path+"."+key); err != nil {
			return err
		}
	}
	return nil
}
