# Readies R for its snapshot. Whatever is left for later, every item pays for.

packages <- c("base", "stats", "utils", "methods", "splines", "stats4", "tools", "compiler", "datasets", "graphics", "grDevices")

available_packages <- function() {
  paste0("the packages here are ", toString(packages), " and jsonlite (toJSON, fromJSON and unbox only)")
}

force_bindings <- function(env, names = ls(env, all.names = TRUE)) {
  for (i in seq_along(names)) {
    if (!bindingIsActive(names[[i]], env)) get(names[[i]], env)
    if (i %% 100L == 0L) gc(full = FALSE) # keeps the heap, and so the snapshot, small
  }
}

force_package <- function(name) {
  namespace <- asNamespace(name)
  force_bindings(namespace)
  force_bindings(namespace[[".__S3MethodsTable__."]])
  if (name != "base") force_bindings(parent.env(namespace))
  if (name %in% .packages()) force_bindings(as.environment(paste0("package:", name)))
}

# Loads the packages that a script names, and attaches those that it will.
preload_packages <- function(lines) {
  for (name in setdiff(packages, .packages())) {
    if (!any(grepl(name, lines, fixed = TRUE))) next
    if (any(grepl(paste0("^\\s*(suppress\\w+\\()?(library|require)\\([\"']?", name, "\\b"), lines))) {
      library(name, character.only = TRUE, pos = 3L)
    } else if (any(grepl(paste0("\\b", name, "::"), lines))) {
      loadNamespace(name)
    }
  }
}

refusals <- list(
  "scripts cannot quit R; use return()" = list(base = c("q", "quit")),
  "scripts cannot run programs" = list(base = c("system", "system2", "pipe")),
  "scripts cannot sleep, since the clock stands still" = list(base = "Sys.sleep"),
  "scripts reach the network only through fetch()" = list(
    base = c("url", "socketConnection", "serverSocket", "curlGetHeaders"), utils = c("download.file", "make.socket")
  ),
  "scripts have no files to draw in" = list(grDevices = c("png", "jpeg", "bmp", "tiff", "svg", "cairo_pdf")),
  "scripts cannot install packages" = list(utils = "install.packages")
)

replace_function <- function(package, name, replacement) {
  for (env in list(asNamespace(package), as.environment(paste0("package:", package)))) {
    unlockBinding(name, env)
    assign(name, replacement, env)
    lockBinding(name, env)
  }
}

# The host refuses these too, but cannot name the author's line.
refuse_ambient_world <- function() {
  for (reason in names(refusals)) {
    for (package in names(refusals[[reason]])) {
      for (name in refusals[[reason]][[package]]) replace_function(package, name, eval(bquote(function(...) stop(.(reason)))))
    }
  }
}

# Takes the common paths once, so that their symbols and caches are in the snapshot.
warm_up <- function() {
  table <- data.frame(x = 1:5, y = c(2, 4, 5, 4, 5), group = factor(c("a", "b", "a", "b", "a")))
  summary(stats::lm(y ~ x + group, table))
  stats::t.test(table$y)
  stats::aggregate(y ~ group, table, stats::median)
  solve(diag(2)) # loads LAPACK
  merge(table, do.call(rbind, lapply(1:2, function(x) as.data.frame(list(x = x)))))
  sort(base::table(strsplit(trimws(tolower(sprintf("%s b", "A"))), "[^a-z]+")[[1L]]))
  tapply(table$y, format(as.Date("2000-01-01") + table$x, "%Y-%m"), stats::quantile)
  difftime(as.POSIXct("2000-01-01 00:00:00"), Sys.time())
  format(Sys.time())
  from_json(to_json(table))
  compiler::compile(quote(for (i in 1:2) i + 1))
}

start_up <- function() {
  guest <- parent.env(environment())
  guest$host_routine <- globalenv()$host_routine
  rm("host_routine", envir = globalenv())
  options(catch.script.errors = TRUE, warn = 1L, keep.parse.data = FALSE, useFancyQuotes = FALSE)
  options(device = function(...) grDevices::pdf(NULL))
  for (name in c("base", "stats", "utils", "splines", "compiler")) force_package(name)
  for (name in ls(guest)) {
    if (is.function(guest[[name]])) guest[[name]] <- compiler::cmpfun(guest[[name]], list(suppressAll = TRUE))
  }

  for (generic in names(big_integer_methods)) .S3method(generic, "big_integer", big_integer_methods[[generic]])
  list2env(c(helper_library(ask("input")[[1L]]), fetch = fetch), given)
  list2env(list(json = NULL, data = NULL, input_data = NULL, ctx = NULL, .conflicts.OK = TRUE), given)
  makeActiveBinding("output", output_binding, given)
  install_jsonlite()
  refuse_ambient_world()
  given$.petri <- guest
  warm_up()
}
