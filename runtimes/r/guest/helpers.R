# The helper library. The host does its arithmetic; the helpers here hand back or
# change the script's own values.

# A symbol stands for each argument that is not given.
bind_helper <- function(id, parameters) {
  formals <- sapply(parameters, function(name) quote(quote(absent)), simplify = FALSE)
  body <- as.call(c(quote(ask), "helper", id, lapply(parameters, as.name)))
  as.function(c(formals, body), envir = parent.env(environment()))
}

# One number is an array, since a filter can leave just one. One string is text.
is_array <- function(x) {
  if (is.list(x)) return(is.null(names(x)))
  is.atomic(x) && !is.null(x) && (!is.character(x) || length(x) != 1L || !is.null(attr(x, "json_array")) || inherits(x, "AsIs"))
}

rows_of <- function(x) if (is.matrix(x)) lapply(seq_len(nrow(x)), function(i) as_array(unname(x[i, ]))) else x

whole_number <- function(helper, name, value, least) {
  if (is.null(value)) return(least)
  number <- if (is.numeric(value) || is.character(value)) suppressWarnings(as.numeric(value))
  if (length(number) != 1L || is.na(number)) stop(helper, ": ", name, " must be a number", call. = FALSE)
  max(least, floor(number))
}

# Gives a list the shape that the same JSON array would have.
simplify_array <- function(values) {
  absent <- vapply(values, function(x) is.null(x) || (is.atomic(x) && length(x) == 1L && is.na(x)), NA)
  present <- values[!absent]
  plain <- vapply(present, function(x) is.atomic(x) && length(x) == 1L && is.null(attributes(unname(x))), NA)
  if (!all(plain) || length(unique(vapply(present, mode, ""))) > 1L) return(values)
  values[absent] <- NA
  as_array(unlist(values, use.names = FALSE))
}

array_nth <- function(list, step = 1, start = 0) {
  if (!is_array(list)) return(NULL)
  list <- rows_of(list)
  step <- whole_number("ArrayNth", "step", step, 1)
  first <- whole_number("ArrayNth", "start", start, 0) + 1
  as_array(list[if (first <= length(list)) seq.int(first, length(list), min(step, length(list))) else integer()])
}

array_zip <- function(xs, ys) {
  if (!is_array(xs) || !is_array(ys)) return(NULL)
  xs <- unname(rows_of(xs))
  ys <- unname(rows_of(ys))
  if (length(xs) != length(ys)) return(NULL)
  alike <- is.atomic(xs) && mode(xs) == mode(ys) && !is.object(xs) && !is.object(ys)
  .mapply(if (alike) c else function(x, y) simplify_array(list(x, y)), list(xs, ys), NULL)
}

array_unzip <- function(pairs) {
  pairs <- rows_of(pairs)
  if (!is.list(pairs) || !is_array(pairs) || length(pairs) == 0L || !all(vapply(pairs, is_array, NA))) return(NULL)
  member <- function(i) simplify_array(lapply(pairs, function(pair) if (length(pair) >= i) pair[[i]]))
  list(x = member(1L), y = member(2L))
}

label_text <- function(label) {
  if (!is.atomic(label) || length(label) != 1L || is.na(label)) return(NA_character_)
  if (is.logical(label)) tolower(label) else digits_of(if (is.factor(label)) as.character(label) else label)
}

# The positions, from 1, and the labels of the protocols in data$set.
protocols_of <- function(data) {
  set <- if (is_record(data) && is_array(data[["set"]])) data[["set"]]
  at <- which(vapply(set, is_record, NA, USE.NAMES = FALSE))
  list(set = set, at = at, labels = vapply(set[at], function(entry) label_text(entry[["label"]]), ""))
}

find_by_label <- function(label, data) {
  protocols <- protocols_of(data)
  protocols$at[protocols$labels %in% label_text(label)]
}

get_protocol_by_label <- function(label, data, list = FALSE) {
  at <- find_by_label(label, data)
  if (length(at) == 1L && !isTRUE(as.logical(list))) data[["set"]][[at]] else if (length(at) > 0L) data[["set"]][at]
}

get_index_by_label <- function(label, data, list = FALSE) {
  at <- find_by_label(label, data) - 1
  if (length(at) == 0L) NULL else if (isTRUE(as.logical(list))) as_array(at) else at
}

get_label_lookup <- function(data) {
  protocols <- protocols_of(data)
  if (length(protocols$set) == 0L) return(NULL)
  labels <- replace(protocols$labels, is.na(protocols$labels), "unknown")
  lapply(split(protocols$at - 1, factor(labels, unique(labels))), as_array)
}

# Assigns where the target's variable lives, so that it works inside functions too.
add_message <- function(kind, message, target, place, caller) {
  if (!is.environment(target) && !is_record(target) && !identical(target, list())) {
    stop(kind, ": target must be a named list, such as output", call. = FALSE)
  }
  messages <- target[["messages"]]
  if (length(messages) > 0L && !is_record(messages)) stop(kind, ": target$messages must be a named list", call. = FALSE)
  messages <- as.list(messages)
  messages[[kind]] <- c(as.list(messages[[kind]]), list(message))
  target[["messages"]] <- messages
  variable <- place
  while (is.call(variable) && callee_of(variable) %in% c("$", "[[")) variable <- variable[[2L]]
  if (!is.environment(target) && is.name(variable)) {
    is_local <- identical(caller, globalenv()) || exists(as.character(variable), caller, inherits = FALSE)
    eval(call(if (is_local) "<-" else "<<-", place, target), caller)
  }
  invisible(target)
}

info <- function(message, target) add_message("info", message, target, substitute(target), parent.frame())

danger <- function(message, target) add_message("danger", message, target, substitute(target), parent.frame())

is_message_call <- function(...) {
  if (...length() != 2L || !all(...names() %in% c("", "message", "target"))) return(FALSE)
  target <- (function(message, target) target)(...)
  "target" %in% ...names() || is.environment(target) || (is.list(target) && !inherits(target, "condition"))
}

# With a list as its second argument this is the helper, and otherwise R's own.
warning_or_helper <- function(..., call. = TRUE, immediate. = FALSE, noBreaks. = FALSE, domain = NULL) { # nolint: object_name_linter.
  if (is_message_call(...)) {
    caller <- parent.frame()
    return((function(message, target) add_message("warning", message, target, substitute(target), caller))(...))
  }
  if (...length() == 1L && inherits(..1, "condition")) return(base::warning(..1))
  caller <- sys.parent()
  call <- if (call. && caller > 0L) sys.call(caller)
  base::warning(simpleWarning(.makeMessage(..., domain = domain), call))
}

helper_library <- function(described) {
  hosted <- Map(function(id, helper) bind_helper(id, c(helper$parameters)), seq_along(described) - 1L, described)
  names(hosted) <- vapply(described, `[[`, "", "name")
  c(
    hosted,
    ArrayNth = array_nth, ArrayZip = array_zip, ArrayUnZip = array_unzip, GetProtocolByLabel = get_protocol_by_label,
    GetIndexByLabel = get_index_by_label, GetLabelLookup = get_label_lookup,
    info = info, warning = warning_or_helper, danger = danger
  )
}
