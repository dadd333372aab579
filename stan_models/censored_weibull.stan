// Weibull lifetimes. Of a censored subject we know only that it outlived its time.
data {
  int<lower=0> N;
  vector<lower=0>[N] time;
  array[N] int<lower=0, upper=1> censored;
}
parameters {
  real<lower=0> shape;
  real<lower=0> scale;
}
model {
  shape ~ lognormal(0.5, 0.5);
  scale ~ lognormal(2, 1);
  for (n in 1:N) {
    if (censored[n]) {
      target += weibull_lccdf(time[n] | shape, scale);
    } else {
      time[n] ~ weibull(shape, scale);
    }
  }
}
