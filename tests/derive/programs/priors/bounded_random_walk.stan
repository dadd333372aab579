data {
  int<lower=1> K;
}
parameters {
  vector<lower=0>[K] m;
}
model {
  m[1] ~ normal(1, 1);
  for (k in 2:K) m[k] ~ normal(m[k - 1], 1);
}
