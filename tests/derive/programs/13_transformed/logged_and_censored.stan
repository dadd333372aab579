// outcomes: t 5
// check: units
// oracle adds: for (i in 1:N) if (!cens[i]) target += -log(t[i]);
// replicates with: {"cens": [0, 0, 0, 0, 0]}
data {
  int<lower=0> N;
  array[N] int cens;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] log_t = log(t);
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) {
    if (cens[i]) target += normal_lccdf(log_t[i] | a, s);
    else target += normal_lpdf(log_t[i] | a, s);
  }
}
