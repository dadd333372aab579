// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> g;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) {
    if (g[i] == 1) y[i] ~ normal(a, s);
    else y[i] ~ cauchy(b, se[i]);
  }
}
