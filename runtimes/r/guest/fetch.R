# fetch(), a script's only way out.

as_pairs <- function(x, name) {
  if (length(x) == 0L) return(character())
  if (is.null(names(x)) || !all(nzchar(names(x))) || any(lengths(x) != 1L)) {
    stop("fetch: ", name, " must be a named list or vector of single values", call. = FALSE)
  }
  vapply(x, label_text, "")
}

with_query <- function(url, params) {
  if (length(params) == 0L) return(url)
  escape <- function(text) utils::URLencode(enc2utf8(text), reserved = TRUE, repeated = TRUE)
  url <- sub("#.*", "", url)
  paste0(url, if (grepl("?", url, fixed = TRUE)) "&" else "?", paste0(escape(names(params)), "=", escape(params), collapse = "&"))
}

as_body <- function(body) {
  if (is_text(body)) return(charToRaw(enc2utf8(body)))
  if (!is.null(body) && !is.raw(body)) stop("fetch: body must be one string or a raw vector; use json = for other values", call. = FALSE)
  as.raw(body)
}

as_response <- function(reply) {
  pairs <- matrix(reply[[3L]], nrow = 2L)
  fields <- tolower(pairs[1L, ])
  text <- reply[[5L]]
  list(
    status = reply[[1L]], ok = reply[[1L]] >= 200 && reply[[1L]] < 300, url = reply[[2L]],
    headers = lapply(split(pairs[2L, ], factor(fields, unique(fields))), paste, collapse = ", "),
    content = reply[[4L]], text = text, json = function() ask("from_json", text, TRUE)
  )
}

fetch <- function(url, method = NULL, headers = list(), params = list(), body = NULL, json = NULL) {
  if (!is_text(url)) stop("fetch: url must be one string", call. = FALSE)
  headers <- as_pairs(headers, "headers")
  if (!is.null(json)) {
    if (!is.null(body)) stop("fetch: give body or json, not both", call. = FALSE)
    body <- ask("to_json", make_plain(json), TRUE, "null", "null", FALSE, -1L, 0L)
    if (!"content-type" %in% tolower(names(headers))) headers[["content-type"]] <- "application/json"
  }
  if (is.null(method)) method <- if (is.null(body)) "GET" else "POST"
  if (!is_text(method)) stop("fetch: method must be one string", call. = FALSE)
  url <- with_query(url, as_pairs(params, "params"))
  reply <- ask("fetch", toupper(method), url, as.character(rbind(names(headers), headers)), as_body(body))
  as_response(reply)
}
