// outcomes: t 5
// check: units
// oracle adds: target += -sum(w .* log(t));
// replicates with: {"w": [1, 1, 1, 1, 1]}
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += w[i] * normal_lpdf(log(t[i]) | a, s);
}
