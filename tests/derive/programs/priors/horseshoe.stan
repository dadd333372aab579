data {
  int<lower=1> K;
}
parameters {
  vector<lower=0>[K] local;
  real<lower=0> overall;
  vector[K] raw;
}
model {
  overall ~ normal(0, 1);
  local ~ normal(0, overall);
  raw ~ normal(0, 1 + local);
}
