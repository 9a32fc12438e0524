# Fits a growth curve to one plant's heights.
heights <- data.frame(day = json$day, height = json$height_mm)
if (nrow(heights) < 4) stop("a curve needs four readings")

fit <- nls(height ~ SSlogis(day, final, midpoint, scale), heights)
if (sigma(fit) > 1) info("the readings are noisy", output)

list(
  plant = json$plant,
  curve = as.list(round(coef(fit), 1)),
  forecast = data.frame(day = c(30, 40), height_mm = round(predict(fit, list(day = c(30, 40)))))
)
