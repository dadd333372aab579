data {
  int<lower=1> K;
}
parameters {
  ordered[K] m;
}
model {
  m[1] ~ normal(0, 1);
  for (k in 2:K) m[k] - m[k - 1] ~ exponential(k);
}
