parameters {
  real<lower=0> scale;  // no prior draws: scale
}
model {
  target += -log(scale);
}
