// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> g;
  array[N] int<lower=0, upper=1> seen;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  alpha ~ normal(0, 2);  // prior
  for (i in 1:N) {
    if (seen[i]) target += normal_lpdf(y[i] | alpha[g[i]], s);
    else target += log_mix(p, normal_lpdf(y[i] | alpha[1] - 2, s), normal_lpdf(y[i] | alpha[2] + 2, s));
  }
}
