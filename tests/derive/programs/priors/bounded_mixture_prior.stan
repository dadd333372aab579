parameters {
  real<lower=0> m;
}
model {
  target += log_mix(0.7, normal_lpdf(m | -1, 1), normal_lpdf(m | 2, 1));
}
